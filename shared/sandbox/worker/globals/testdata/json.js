// JSON.parse and JSON.stringify. The answers are those of Node 26.

is(JSON.parse(' {"b": [1, -2.5e3, true, null], "2": {}, "a": "x\\n\\u00e9\\/"} '),
  {'2': {}, b: [1, -2500, true, null], a: 'x\né/'});
is(JSON.parse('"\\ud83d"').charCodeAt(0), 55357);
is(Object.keys(JSON.parse('{"__proto__": 1}')), ['__proto__']);
is(String(JSON.parse('1e400')), 'Infinity');
is(Object.is(JSON.parse('-0'), -0), true);
is(JSON.parse('[9007199254740991, 1e18, 1.5]').map(n => typeof n), ['number', 'number', 'number']);
is(JSON.parse('[1]', null), [1]);
is(JSON.parse('{"id": 12345678901234567890}', (key, value, context) => context.source ?? value), {id: '12345678901234567890'});
is(JSON.parse('{"a": 1, "b": [2]}', (key, value) => key === 'a' ? undefined : value), {b: [2]});
is(JSON.stringify({a: 1}, null, 'é'), '{\né"a": 1\n}');
is(JSON.stringify({a: 1n}, (key, value) => typeof value === 'bigint' ? `${value}n` : value), '{"a":"1n"}');
throws(() => JSON.parse(''), 'SyntaxError');
throws(() => JSON.parse('[1,]'), 'SyntaxError');
throws(() => JSON.parse('{"a":1} x'), 'SyntaxError');
throws(() => JSON.parse(undefined), 'SyntaxError');
