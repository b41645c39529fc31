"""The `trilane` command, and trilane's OpenCL driver."""
