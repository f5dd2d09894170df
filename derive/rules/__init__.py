"""What is not a polynomial identity: named rules, each with its own conditions. They are trusted, and each is tested."""
