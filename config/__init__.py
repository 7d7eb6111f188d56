"""The standalone site. A project that embeds the apps never imports this package."""

import gc

# So the process is ours alone. An `Appender` counts 300,000 records in 3.5 s of CPU, not 4.0.
gc.set_threshold(100_000)
