"""The trusted core: a normal form for terms, and the check of certificates. Nothing else can make a theorem."""
