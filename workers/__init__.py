"""The Celery workers and the recovery of lost jobs."""
