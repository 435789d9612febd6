// case: empty values
// want: [[],0,false,null,{},"",null]
[[], 0, false, null, { a: undefined }, '', undefined]
// case: collections
// want: [{"a":1},[[{"k":1},2]],[["1","a"],[1,"b"]],[1],["k"],[1,2],"/a/g"]
[new Map([['a', 1]]), new Map([[{ k: 1 }, 2]]), new Map([['1', 'a'], [1, 'b']]), new Set([1]), new Map([['k', 1]]).keys(), new Uint8Array([1, 2]), /a/g]
// case: errors
// want: [{"name":"TypeError","message":"a","cause":1},{"name":"RequestError","message":"needs write","code":"insufficient_scope","status":403}]
[new TypeError('a', { cause: 1 }), await request({ path: '/refused' }).catch(e => e)]
// case: numbers and dates
// want: [18446744073709551616,1e+21,0,0.1,"1970-01-01T00:00:00.000Z"]
[2n ** 64n, 1e21, -0, 0.1, new Date(0)]
// case: NaN is told of
// want: {"mean":null}
// note: NaN
({ mean: 0 / 0 })
// case: promises that were not awaited
// want: [{"path":"/a"},null]
// note: await them
// note: never settled
[request({ path: '/a' }), new Promise(() => {})]
// case: a circular result
// error: exception result.a.b[0] refers to an object that contains it
const a = { b: [] };
a.b.push(a);
return { a }
// case: one object twice is not circular
// want: [{},{}]
const a = {};
[a, a]
// case: a toJSON that throws
// error: exception mine
// at: 1
return { toJSON() { throw new Error('mine') } }
// case: exactly the limit
// want: {"a":"é\n","b":[1,2]}
// limit: ResultBytes 22
({ a: 'é\n', b: [1, 2] })
// case: a string keeps its start
// want: "éééé…"
// limit: ResultBytes 14
// result cut: result keeps the first 4 of 100 characters
'é'.repeat(100)
// case: a list keeps its first items whole, and what follows it stays
// want: {"data":[{"id":0},{"id":1},{"id":2},{"id":3},{"id":4}],"next":"c","total":5000}
// limit: ResultBytes 80
// result cut: result.data keeps the first 5 of 5000 items
({ data: Array.from({ length: 5000 }, (_, id) => ({ id })), next: 'c', total: 5000 })
// case: large members share the room
// want: {"a":[100,100,100,100,100,100,100,100],"n":1,"b":[200,200,200,200,200,200,200,200]}
// limit: ResultBytes 84
// result cut: result.b keeps the first 8 of 99 items
({ a: Array(99).fill(100), n: 1, b: Array(99).fill(200) })
// case: so do those of a pair
// want: [[100,100,100,100,100,100,100,100],99]
// limit: ResultBytes 40
// result cut: result[0] keeps the first 8 of 99 items
[Array(99).fill(100), 99]
// case: a table keeps its first rows
// want: {"k0":[0],"k1":[1],"k2":[2]}
// limit: ResultBytes 30
// result cut: result keeps the first 3 of 1000 keys
Object.fromEntries(Array.from({ length: 1000 }, (_, i) => ['k' + i, [i]]))
// case: an iterator that never ends
// want: [1,1,1,1]
// limit: ResultBytes 10
// result cut: result keeps only its first 4 items
(function* () { for (;;) yield 1 })()
// case: an array of four billion holes
// want: [null,null]
// limit: ResultBytes 12
// result cut: 2 of 4294967295 items
Array(2 ** 32 - 1)
// case: an invalid date and a symbol are told of
// want: {"due":null}
// note: Invalid Date
// note: no JSON form
({ due: new Date('soon'), id: Symbol() })
