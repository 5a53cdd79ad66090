"""HTTP front ends over the service layer."""
