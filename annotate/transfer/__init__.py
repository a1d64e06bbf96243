"""Moving data in and out: imports, exports, backups, redaction and deletion."""
