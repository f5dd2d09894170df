"""When to use which rule. Tactics only propose certificates, so a fault here can cost a proof but not make one."""
