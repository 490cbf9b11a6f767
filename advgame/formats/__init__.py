"""Reading what older releases stored. No other folder of the engine names an old format."""
