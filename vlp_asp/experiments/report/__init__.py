"""From finished cells to tables and plots. A change here leaves the stored cells valid."""
