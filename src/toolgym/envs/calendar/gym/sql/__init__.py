"""SQL in both directions: seeds become worlds, and worlds become rows for verifiers."""
