"""Hand-written numerical building blocks. A standalone solver carries the source of those that it reaches.

Generated code imports from the files at the top, and stored notebooks do too, so a name that a release has printed
stays in its file. The folders hold how it is done. A top-level name has one meaning across all the files.
"""
