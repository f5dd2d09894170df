"""A formula becomes chains of relations: its layout is undone, and its decoration dropped."""
