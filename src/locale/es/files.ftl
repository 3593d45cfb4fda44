files-ask-away = { $read } ¿Qué quiere saber?
files-not-settled = No he leído { $file }, porque admite dos lecturas. Envíelo de nuevo para aclararlo.
files-not-a-table = No he leído { $file }, porque no es una tabla.
files-too-many = Puedo leer hasta { $most } archivos a la vez.
files-not-fetched = No he podido obtener { $file }: { $why }.
files-elsewhere = no está guardado en { $platform }. Suba una copia
files-unmatched =
    { $count } de las { $rows } filas de { $file } no { $count ->
        [one] tiene
       *[other] tienen
    } coincidencia en { $key }.
files-all-matched =
    Cada fila de { $file } tiene coincidencia en { $key } ({ $rows } { $rows ->
        [one] fila
       *[other] filas
    }).
files-unmatched-unknown = No he podido contar las filas de { $file } sin coincidencia en { $key }.
files-look-ups = Comparar { $column } con una columna enmascarada superaría el límite de { $cap } valores por persona y día. Use otra columna o una lista más corta. Quien administra Tally puede subir limits.masked_look_ups.
files-side-cut = Esta unión debe traer antes las filas de { $tables }, y no caben en un resultado ({ $rows } filas, o su tamaño). Una parte daría una cifra errónea. Fíltrelas o súmelas en una CTE que solo lea esa base de datos.
files-not-portable = Son demasiadas filas para { $engine }, así que la unión se ejecuta en SQLite, donde `{ $part }` puede significar otra cosa. Muévalo a una CTE que solo lea la base de datos, o use SQL más simple.
files-other-needs-approval = Esa parte de { $database } requiere aprobación. Pregunte por ella por separado.
files-other-filtered = Solo se incluyen las filas de { $table } que puede ver.
files-no-schedule = Esa respuesta se basa en un archivo que caduca, así que no se puede programar.
files-no-approval = Esa respuesta se basa en un archivo de esta conversación, así que no se puede aprobar para otros.
files-nothing-to-export = Aquí no hay ningún resultado que exportar. Haga antes una pregunta.
files-workbook = La respuesta como libro de Excel.
files-workbook-cut = Para que quepa aquí, el libro solo tiene las primeras { $rows } filas de cada hoja.
