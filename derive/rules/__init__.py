"""What is not a polynomial identity: named rules, each with its own conditions. All are trusted and tested."""
