"""The job `likelihood_curves`: choosing K and eta together."""
