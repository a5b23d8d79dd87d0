"""Policy tasks as Harbor task folders. Nothing here imports Harbor."""
