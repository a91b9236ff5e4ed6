"""Other people's data, which is downloaded and checked against its hashes."""
