"""Property tests of any function against a derivation. See docs/auditing.md."""

from derive.audit.engine import audit_function, check_forms, check_generated, check_module
from derive.audit.pytest_file import pytest_source
from derive.audit.report import Report

__all__ = ["Report", "audit_function", "check_forms", "check_generated", "check_module", "pytest_source"]
