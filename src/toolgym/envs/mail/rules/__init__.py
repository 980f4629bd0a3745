"""Says how mail is searched, sent, filed and encoded. The tools and the REST methods share these rules."""
