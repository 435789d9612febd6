// Sorting, including the comparators that break the rules in everyday ways. The answers are those of Node 26.

is([10, 9, 1, 'b', null].sort(), [1, 10, 9, 'b', null]);
is(['b', undefined, , 'a'].sort().map(String), ['a', 'b', 'undefined', null]);
is(Object.keys([3, , 1].sort()), ['0', '1']);
is([3, , 1].toSorted().map(String), ['1', '3', 'undefined']);
is([3, 1, 2].sort((a, b) => a > b), [3, 1, 2]);
is(['b', 'c', 'a'].sort((a, b) => a - b), ['b', 'c', 'a']);
is(['x1', 'y1', 'z1'].sort((a, b) => -(a[1] - b[1])), ['x1', 'y1', 'z1']);
is(['x1', 'y0', 'z1', 'w0'].sort((a, b) => a[1] > b[1] ? 1 : -1), ['w0', 'y0', 'z1', 'x1']);
is([1, 2, 3, 4, 5, 6, 7].sort(a => a % 2 ? -1 : 1), [7, 5, 3, 1, 2, 4, 6]);
is([1, 2, 3, 4, 5, 6, 7, 8, 9].sort(a => a % 3 ? -1 : 1), [8, 7, 5, 4, 2, 1, 3, 6, 9]);
is(Array.prototype.sort.call({0: 'b', 1: 'a', length: 2}), {'0': 'a', '1': 'b', length: 2});
is(new Proxy([2, 1], {}).sort(), [1, 2]);
throws(() => [2, 1].sort(null), 'TypeError');
throws(() => Object.freeze([2, 1]).sort(), 'TypeError');
throws(() => [2n, 1n].sort((a, b) => a - b), 'TypeError');
throws(() => [2, 1].sort(() => { throw new RangeError('mine'); }), 'RangeError');

// Arrays of several runs stay stable, whether they are shuffled, sorted or reversed.
for (const length of [128, 129, 256, 257, 1000]) {
  for (const getKey of [i => i * 37 % 11, i => i >> 4, i => (length - i) >> 4, i => i % 128 >> 2]) {
    const rows = Array.from({ length }, (_, id) => ({ id, key: getKey(id) }));
    const expected = Object.values(Object.groupBy(rows, row => row.key)).flat();
    is(rows.toSorted((a, b) => a.key - b.key), expected);
    is(rows.toSorted((a, b) => a.key < b.key ? -1 : 1), expected);
  }
}
