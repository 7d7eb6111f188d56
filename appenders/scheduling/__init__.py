"""What makes appenders run by themselves: the tick, the primary's lock and `serve`."""
