"""Known vulnerabilities, from an OSV service or a dump of one."""
