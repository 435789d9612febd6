// Reverses the writes of run RUN, last first. The server supplies each request, and null for one that it skips.
const counts = { reversed: 0, skipped: 0, failed: 0 };
for (let i = 0; i < COUNT; i++) {
  try {
    counts[(await request({})) ? 'reversed' : 'skipped']++;
  } catch {
    counts.failed++;
  }
}
return counts;
