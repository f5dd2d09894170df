"""The portable form: short code against the array API standard, which solves by QR and Cholesky."""
