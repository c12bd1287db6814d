"""Fine-tuning that keeps some labels aside, keeps its best state, and says whether that is better."""
