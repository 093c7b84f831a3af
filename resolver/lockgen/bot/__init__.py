"""The upgrade bot: one half prepares without credentials, the other publishes without running."""
