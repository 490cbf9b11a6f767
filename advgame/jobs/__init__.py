"""What every job runs on: workers, the clock, the journal and the output folder."""
