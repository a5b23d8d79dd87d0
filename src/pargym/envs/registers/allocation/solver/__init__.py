"""Allocators: Chaitin and Briggs's, a local search, and an exact search that proves par."""
