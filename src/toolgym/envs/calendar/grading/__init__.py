"""What a calendar state means, and the checks that tasks make of it."""
