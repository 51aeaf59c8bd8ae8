"""The Amazon Ads API: reading an account from it, and applying a run through it."""
