// Where the sandbox departs from Node on purpose.

// Large ids are BigInts, so JSON.stringify writes their digits.
is(JSON.stringify({id: 2n ** 64n, ids: [-1n]}), '{"id":18446744073709551616,"ids":[-1]}');
is(JSON.stringify({id: 1n, other: 2}, ['id'], 1), '{\n "id": 1\n}');
is(JSON.stringify([1n, 2], (key, value) => Array.isArray(value) ? value : BigInt(value) * 2n), '[2,4]');
is(JSON.parse(JSON.stringify({id: 1234567890123456789n})).id === 1234567890123456789n, true);
is(JSON.parse('[-9007199254740993]', (key, value) => typeof value === 'bigint' ? String(value) : value), ['-9007199254740993']);
BigInt.prototype.toJSON = function () { return this.toString(); };
is(JSON.stringify([1n]), '["1"]');

// The objects of a response are proxies, and must pass for plain ones.
const record = new Proxy({id: 1, owner: new Proxy({tags: ['a']}, {})}, {});
is(structuredClone(record), {id: 1, owner: {tags: ['a']}});
is(logged(() => console.log(record)), "{ id: 1, owner: { tags: [ 'a' ] } }");
is(String(new URLSearchParams(new Proxy({a: 1}, {}))), 'a=1');

// Errors are logged without their stacks.
is(logged(() => console.error(Object.assign(new TypeError('m', {cause: 1}), {status: 404}))), 'TypeError: m { status: 404, [cause]: 1 }');
is(logged(() => console.log({failure: new Error('m')})), '{ failure: [Error: m] }');

// One message takes bounded work, however large or entangled its value.
let entangled = {};
for (let i = 0; i < 60; i++) entangled = {left: entangled, right: entangled};
is(logged(() => console.dir(entangled, {depth: null})).length < 2 ** 21, true);
const wide = Object.fromEntries(Array.from({length: 1000}, (_, i) => [`k${i}`, 'x'.repeat(1000)]));
is(/\.\.\. \d+ more keys\n}$/.test(logged(() => console.log(wide))), true);
is(logged(() => console.table(Array(1002).fill(0))).endsWith('... 2 more rows'), true);

// Nothing shows that the built-ins are Go.
is([typeof GoError, [].sort.name, Intl.NumberFormat.name, Object.keys(new Intl.Collator())], ['undefined', 'sort', 'NumberFormat', []]);

// Node would make a file of each byte's digits.
throws(() => new Blob(new Uint8Array([1, 2])), 'TypeError', 'new Blob([bytes])');
