"""What changes a term only in how it is written: brackets, transposes and like terms."""
