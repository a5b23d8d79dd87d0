"""Policy tasks: for any family, a family whose answer is a program that solves its instances."""
