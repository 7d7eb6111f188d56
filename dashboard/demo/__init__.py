"""A made-up shop, for trying Daytally. The `demo` command runs this package."""
