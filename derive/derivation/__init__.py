"""The object that a script adds checked steps and exports to."""
