"""Files and frames to tables, tables to a project, and tables back to files."""
