// case: an untouched decimal keeps its digits through every kind of copy
// want: ["1234.567890123456789012","1234.567890123456789012","1234.567890123456789012","1234.567890123456789012","1234.567890123456789012","1234.567890123456789012"]
const r = await request({ path: '/json', body: '{"a":1,"b":2,"c":3,"d":4,"e":5,"balance":1234.567890123456789012}' });
const copies = [r, { ...r }, structuredClone(r), Object.fromEntries(new Map(Object.entries(r))), JSON.parse(JSON.stringify(r)), { balance: [r].map(x => x.balance)[0] }];
const sent = await Promise.all(copies.map(body => request({ body })));
return sent.map(options => JSON.stringify(options.body.balance))
// case: decimals that are one Number stay apart, and apart from the program's own
// want: "[1.000000000000000001,1.000000000000000002,1,1,1,0.10000000000000001,0.1,12345678901234567890.5]"
const [a, b, one, tenth, large] = await request({ path: '/json', body: '[1.000000000000000001,1.000000000000000002,1,0.10000000000000001,12345678901234567890.5]' });
return JSON.stringify((await request({ body: [a, b, one, 1, a * 1, tenth, 0.1, large] })).body)
// case: it is an ordinary Number
// want: ["number",true,true,"1.00",2,true]
const [n] = await request({ path: '/json', body: '[1.000000000000000001]' });
return [typeof n, n === 1, new Set([1]).has(n), n.toFixed(2), n + 1, [1].includes(n)]
// case: JSON.stringify keeps the digits with an indent or a replacer
// want: ["[\n 0.1234567890123456789\n]","[0.1234567890123456789]"]
const list = JSON.parse('[0.1234567890123456789]');
return [JSON.stringify(list, null, ' '), JSON.stringify(list, (key, value) => value)]
// case: JSON.rawJSON sends a long decimal of the program's own
// want: "{\"body\":0.1234567890123456789}"
JSON.stringify(await request({ body: JSON.rawJSON('0.1234567890123456789') }))
