"""Who a caller is: users, tokens and sign-in. `access` decides what they may read."""
