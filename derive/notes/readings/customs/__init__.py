"""What notes leave unsaid by custom, and a claim on its own would have to be given."""
