"""The practice web: five small model-written sites about a made-up town, served on this machine."""
