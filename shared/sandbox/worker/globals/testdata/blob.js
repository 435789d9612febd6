// Blob and File. The answers are those of Node 26.

const source = new Uint8Array([0, 255, 1]);
const blob = new Blob(['é', source.subarray(1), new Uint16Array([65]).buffer, new Blob(['!']), 7], {type: 'Text/Plain'});
source.fill(9);
is([blob.size, blob.type, [...await blob.bytes()]], [8, 'text/plain', [195, 169, 255, 1, 65, 0, 33, 55]]);
is([await blob.slice(0, 2).text(), await blob.slice(-2).text(), blob.slice(5, 2).size, blob.slice().type, blob.slice(0, 1, 'A/b').type], ['é', '!7', 0, '', 'a/b']);
(await blob.bytes()).fill(0);
is(new Uint8Array(await blob.arrayBuffer())[0], 195);
is([new Blob().size, new Blob([], {type: 'é'}).type, await new Blob(['\ud83d']).text(), await new Blob(['\ufeffa']).text()], [0, '', '\ufffd', 'a']);
is(await new Blob(['a\r\nb'], {endings: 'native'}).text(), 'a\nb');
throws(() => new Blob('text'), 'TypeError');
throws(() => new Blob(null), 'TypeError');

const file = new File(['a,b'], 'dir/a.csv', {type: 'text/csv', lastModified: new Date(5)});
is([file.name, file.type, file.size, file.lastModified, file instanceof Blob, String(file), Object.keys(file), file],
  ['dir/a.csv', 'text/csv', 3, 5, true, '[object File]', [], {}]);
is([file.slice(1) instanceof File, Math.abs(new File([], 'a').lastModified - Date.now()) < 1e6], [false, true]);
is([structuredClone(file).name, await structuredClone(file).text(), structuredClone(blob).type], ['dir/a.csv', 'a,b', 'text/plain']);
is(logged(() => console.log(blob, file)), "Blob { size: 8, type: 'text/plain' } File { size: 3, type: 'text/csv', name: 'dir/a.csv', lastModified: 5 }");
throws(() => new File(['a']), 'TypeError');
