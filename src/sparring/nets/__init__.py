"""Networks, masked distributions and the agent file."""
