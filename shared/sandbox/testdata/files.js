// case: a File, a Blob and a response's bytes, at any depth
// want: {"a":[{"name":"a.csv","type":"text/csv","size":3}],"b":{"name":"file-2","type":"application/octet-stream","size":2},"c":{"name":"file-3","type":"application/octet-stream","size":2}}
({ a: [new File(['a,b'], 'a.csv', { type: 'text/csv' })], b: new Blob(['é']), c: await request({ path: '/bytes', body: 'hi' }) })
// case: a file past the limit is named, and the next still fits
// want: [{"name":"big.bin","type":"application/octet-stream","size":3145729,"omitted":true},{"name":"b","type":"application/octet-stream","size":1}]
// result cut: the content of 1 file was left out, since a result may hold 100 files and 3 MiB in all: result[0] (big.bin, 3145729 bytes)
[new File([new Uint8Array(3 * 2 ** 20 + 1)], 'big.bin'), new File(['b'], 'b')]
// case: other bytes are numbers, with advice if they are many
// want: [0,0]
// limit: ResultBytes 5
// result cut: 2 of 2000 items
// note: new File([bytes], name, {type})
new Uint8Array(2000)
// case: a Blob is sent as its bytes
// want: [104,105]
[...await request({ path: '/bytes', body: new Blob(['hi']) })]
