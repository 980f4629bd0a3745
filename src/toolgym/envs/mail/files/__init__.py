"""Reads world files, and the mailboxes that people export."""
