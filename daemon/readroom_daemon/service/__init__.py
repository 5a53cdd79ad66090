"""What every interface calls. Authorization, sandboxes and audit are applied here, once."""
