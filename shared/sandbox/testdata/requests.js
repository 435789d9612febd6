// case: kinds of body
// want: [{"a":1},"<p>",true,[104,105],null,""]
const bytes = await request({ path: '/bytes', body: 'hi' });
return [await request({ path: '/json', body: '{"a":1}' }), await request({ path: '/text', body: '<p>' }), bytes instanceof Uint8Array, [...bytes],
  await request({ path: '/none' }), await request({ path: '/text' })]
// case: text keeps its place around bad bytes
// want: ["a��b","a��b"]
[await request({ path: '/text', body: new Uint8Array([97, 255, 255, 98]) }), await request({ path: '/json', body: new Uint8Array([34, 97, 255, 255, 98, 34]) })]
// case: JSON with a byte order mark
// want: [1]
request({ path: '/json', body: '\ufeff[1]' })
// case: full
// want: {"status":200,"headers":{"etag":"v1","link":"a, b"},"body":[1]}
request({ path: '/json', body: '[1]', full: true })
// case: large integers go round whole
// want: ["number","bigint","bigint",{"body":[9007199254740991,9007199254740993,-123456789012345678901234567890]}]
const ids = await request({ path: '/json', body: '[9007199254740991,9007199254740993,-123456789012345678901234567890]' });
return [...ids.map(id => typeof id), await request({ body: ids })]
// case: a large Number is marked
// want: ["number false","number true","number true","number false"]
Promise.all([2 ** 53 - 1, 2 ** 53, -1e21, 2n ** 60n].map(body => request({ path: '/kind', body })))
// case: and JSON.stringify keeps their digits
// want: "{\"a\":1,\"b\":2,\"c\":3,\"d\":4,\"e\":1.5,\"id\":9007199254740993}"
JSON.stringify(await request({ path: '/json', body: '{"a":1, "b":2, "c":3, "d":4, "e":1.50, "id":9007199254740993}' }))
// case: a response is cloned and logged as any object is
// want: {"2":0,"a":1,"b":2,"c":3,"d":4,"e":{"f":[5]}}
// log: { '2': 0, a: 1, b: 2, c: 3, d: 4, e: { f: [ 5 ] } }
const get = () => request({ path: '/json', body: '{"a":1,"b":2,"c":3,"d":4,"e":{"f":[5]},"2":0}' });
console.log(await get());
structuredClone(await get())
// case: URLSearchParams, URL and Buffer
// want: [{"query":{"a":["1","3"],"b":"2"},"path":"https://example.test/a"},"hi"]
[await request({ query: new URLSearchParams('a=1&b=2&a=3'), path: new URL('https://example.test/a') }), await request({ path: '/text', body: Buffer.from('ohi').subarray(1) })]
// case: bytes
// want: ["bytes false","bytes false",[2,3]]
const all = new Uint8Array([1, 2, 3, 4]);
return [await request({ path: '/kind', body: all }), await request({ path: '/kind', body: all.buffer }), [...await request({ path: '/bytes', body: all.subarray(1, 3) })]]
// case: options follow JSON.stringify
// want: {"date":"1970-01-01T00:00:00.000Z","own":"own","list":[null,null,0],"boxed":[1,"a",true],"point":{"x":1},"raw":12345678901234567890}
class Point { x = 1; get y() { return 2 } }
request({ date: new Date(0), gone: undefined, own: { toJSON: key => key }, list: [undefined, , -0], boxed: [Object(1), Object('a'), Object(true)],
  point: new Point(), raw: JSON.rawJSON('12345678901234567890') })
// case: collections keep their contents
// want: {"map":{"2":[3],"a":1},"keys":["k"],"floats":[1.5],"proxy":[1]}
request({ map: new Map([['a', 1], [2, new Set([3])]]), keys: new Map([['k', 1]]).keys(), floats: new Float64Array([1.5]), proxy: new Proxy([1], {}) })
// case: options are taken when request is called
// want: [1,2]
const options = { page: 1 }, first = request(options);
options.page++;
return [(await first).page, (await request(options)).page]
// case: what cannot be sent is refused by name
// want: ["body.a is NaN","body.a is Infinity","body.a is a Promise","body.a is a function","body.a is a symbol","body.a is an Invalid Date","body.a is a RegExp","body.a is an Error","body.a is a WeakMap","body.a is a Map whose keys are not distinct strings","body.a has half of a surrogate pair","body.a has a key with half of a surrogate pair","body.a[0] refers to an object that contains it"]
// calls: 0
const loop = [];
loop.push(loop);
const bad = [NaN, 1 / 0, Promise.resolve(1), () => 1, Symbol(), new Date('x'), /a/, new Error(), new WeakMap(), new Map([[{}, 1]]), '😀'.slice(1), { '\ud83d': 1 }, loop];
return Promise.all(bad.map(a => request({ body: { a } }).catch(e => e.code === 'invalid_request' && e.status === 400 && e.message.split(/[,;]/)[0])))
// case: too deep
// error: invalid_request levels deep
let body = 1;
for (let i = 0; i < 300; i++) body = [body];
await request({ body })
// case: a path alone
// error: invalid_request request({method: 'GET', path:
// at: 1
await request('/things')
// case: two arguments
// error: invalid_request one object
// calls: 0
await request({ path: '/things' }, { method: 'DELETE' })
// case: request as the callback of map
// want: ["/a","/b"]
(await Promise.all([{ path: '/a' }, { path: '/b' }].map(request))).map(r => r.path)
// case: a getter that throws rejects
// want: "mine"
request({ get path() { throw new Error('mine') } }).catch(e => e.message)
// case: a getter that makes a request
// want: {"a":1}
// calls: 2
request({ get a() { request({ path: '/a' }); return 1 } })
// case: a RequestError
// want: [true,true,"RequestError: slow down",{"code":"api_error","status":429,"body":{"why":"busy"},"headers":{"etag":"v1","link":"a, b"},"retryAfter":7},true]
const e = await request({ path: '/busy' }).catch(e => e);
return [e instanceof Error, e instanceof RequestError, String(e), { ...e }, e.stack.includes('program:1:')]
// case: uncaught, it has the line of the call
// error: api_error slow down
// at: 2
const get = path =>
  request({ path });
await get('/busy');
// case: its code cannot be changed
// error: insufficient_scope while saving: needs write
try { await request({ path: '/refused' }) } catch (e) { e.code = 'rate_limited'; e.message = 'while saving: ' + e.message; throw e }
// case: nor made up
// error: exception RequestError: fake
throw Object.assign(new RequestError('fake'), { code: 'rate_limited', status: 429 })
// case: calls keep their order
// want: [0,1,2,3,4]
// limit: ConcurrentCalls 2
Promise.all([1, 2, 3, 4, 5].map(() => request({ path: '/seq' })))
// case: exactly the limit of calls
// want: [100,"too_many_calls",429]
// calls: 100
const all = await Promise.allSettled(Array.from({ length: 120 }, () => request({ path: '/none' })));
return [all.filter(one => one.status === 'fulfilled').length, all[100].reason.code, all[100].reason.status]
// case: nothing is sent after a failure
// error: insufficient_scope
// limit: ConcurrentCalls 1
// calls: 2
// unsent: 2
await Promise.all(['/a', '/refused', '/b', '/c'].map(path => request({ path })))
// case: nor just before one
// error: exception
// calls: 0
// unsent: 1
request({ path: '/a' });
null.x
// case: a body at its limit
// want: [null,"invalid_request"]
// limit: BodyBytes 1000
Promise.all([1000, 1001].map(size => request({ path: '/none', body: 'x'.repeat(size) }).catch(e => e.code)))
// case: a body that never ends
// error: invalid_request too large
// limit: BodyBytes 1000
let body = [1];
for (let i = 0; i < 40; i++) body = [body, body];
await request({ body })
// case: the bodies of a run at their limit
// want: [null,null,"invalid_request"]
// limit: RunBodyBytes 2000
Promise.all([1000, 1000, 1].map(size => request({ path: '/none', body: new Uint8Array(size) }).catch(e => e.code)))
// case: large bodies both ways at once
// want: [3000000,3000000,3000000]
(await Promise.all([1, 2, 3].map(() => request({ path: '/text', body: 'x'.repeat(3e6) })))).map(text => text.length)
// case: a clone shares nothing with a response, and keeps what it shares within itself
// want: [[5],[5,6],[5],true,false,"{\n \"id\": 9007199254740993\n}"]
const row = await request({ path: '/json', body: '{"a":1,"b":2,"c":3,"d":{"id":9007199254740993},"e":{"f":[5]}}' });
const [before, same] = structuredClone([row, row]);
row.e.f.push(6);
const after = structuredClone(row);
row.e.f.pop();
return [before.e.f, after.e.f, row.e.f, before === same, before === row, JSON.stringify(before.d, null, 1)]
