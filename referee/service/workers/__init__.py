"""The only part of the service that runs rules: the pool of workers, their jobs, and what runs inside one."""
