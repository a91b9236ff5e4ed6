"""Readers of users' own files and of Hub datasets."""
