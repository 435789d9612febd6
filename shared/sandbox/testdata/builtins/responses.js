// case: built-ins read a response as a plain object
const page = await request({ method: 'POST', path: '/json', body: JSON.stringify({ data: [{ id: 2n ** 64n, name: 'b' }, { id: 1, name: 'A' }] }) });
console.log(page.data);
const copy = structuredClone(page);
copy.data.sort((a, b) => a.name.localeCompare(b.name));
return [JSON.stringify(copy), page.data[0].name, String(new URLSearchParams(page.data[1]))];
// log: [ { id: 18446744073709551616n, name: 'b' }, { id: 1, name: 'A' } ]
// want: ["{\"data\":[{\"id\":1,\"name\":\"A\"},{\"id\":18446744073709551616,\"name\":\"b\"}]}", "b", "id=1&name=A"]

// case: a Buffer is sent as bytes
const bytes = await request({ method: 'POST', path: '/bytes', body: Buffer.from('é') });
return Buffer.from(bytes).toString('hex');
// want: "c3a9"

// case: dates and URLs in a result
return [new Date('2024-03-05 10:00'), new URL('https://example.test/a b'), new Date(0).getHours()];
// want: ["2024-03-05T10:00:00.000Z", "https://example.test/a%20b", 0]

// case: an error in a built-in points at the program's line
const base = '/relative';
new URL(base);
// error: exception Invalid URL
// at: 2

// case: for…in over a response sees what it sees over JSON.parse's object
const text = JSON.stringify({ a: 1, b: { c: 2 }, é: 3, d: 4, e: 5, f: [6], g: 7, h: 8 });
const loops = {
  plain: () => {},
  deletes: (object) => delete object.e,
  adds: (object) => { object.z = 1; },
  hides: (object) => Object.defineProperty(object, 'g', { enumerable: false }),
  nests: (object) => { for (const key in object) object[key]; },
};
const listKeys = (object, body) => { const keys = []; for (const key in object) keys.push(key), body(object); return keys.join(''); };
const results = {};
for (const name in loops) {
  const keys = listKeys(await request({ method: 'POST', path: '/json', body: text }), loops[name]);
  results[name] = keys === listKeys(JSON.parse(text), loops[name]) && keys;
}
const numbered = await request({ method: 'POST', path: '/json', body: text.replace('"h"', '"7"') });
const inheriting = await request({ method: 'POST', path: '/json', body: text });
Object.prototype.i = Object.prototype.a = 1;
const others = [numbered, inheriting, null, 'xy'].map((object) => listKeys(object, loops.plain));
delete Object.prototype.i, delete Object.prototype.a;
return [results, others];
// want: [{"plain":"abédefgh","deletes":"abédfgh","adds":"abédefgh","hides":"abédefh","nests":"abédefgh"},["7abédefgi","abédefghi","","01ai"]]
