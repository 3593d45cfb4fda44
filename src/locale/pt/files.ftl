files-ask-away = { $read } O que quer saber?
files-not-settled = Não li { $file }, pois admite duas leituras. Envie-o de novo para esclarecer.
files-not-a-table = Não li { $file }, pois não é uma tabela.
files-too-many = Posso ler até { $most } arquivos de uma vez.
files-not-fetched = Não consegui obter { $file }: { $why }.
files-elsewhere = não está guardado no { $platform }. Envie uma cópia
files-unmatched =
    { $count } das { $rows } linhas de { $file } não { $count ->
        [one] tem
       *[other] têm
    } correspondência em { $key }.
files-all-matched =
    Cada linha de { $file } tem correspondência em { $key } ({ $rows } { $rows ->
        [one] linha
       *[other] linhas
    }).
files-unmatched-unknown = Não consegui contar as linhas de { $file } sem correspondência em { $key }.
files-look-ups = Comparar { $column } com uma coluna mascarada passaria do limite de { $cap } valores por pessoa e dia. Use outra coluna ou uma lista mais curta. Quem administra o Tally pode aumentar limits.masked_look_ups.
files-side-cut = Esta junção precisa buscar antes as linhas de { $tables }, e elas não cabem em um resultado ({ $rows } linhas, ou seu tamanho). Uma parte daria um número errado. Filtre-as ou some-as em uma CTE que leia só esse banco.
files-not-portable = São linhas demais para o { $engine }, então a junção roda no SQLite, onde `{ $part }` pode significar outra coisa. Mova-o para uma CTE que leia só o banco, ou use SQL mais simples.
files-other-needs-approval = Essa parte de { $database } exige aprovação. Pergunte por ela em separado.
files-other-filtered = Só entram as linhas de { $table } que você pode ver.
files-no-schedule = Essa resposta se baseia em um arquivo que expira, por isso não pode ser agendada.
files-no-approval = Essa resposta se baseia em um arquivo ou em um segundo banco de dados, por isso não pode ser aprovada para outros.
files-nothing-to-export = Não há aqui resultado para exportar. Faça antes uma pergunta.
files-workbook = A resposta como pasta de trabalho do Excel.
files-workbook-cut = Para caber aqui, a pasta de trabalho tem só as primeiras { $rows } linhas de cada planilha.
sheet-read =
    Li { $rows } { $rows ->
        [one] linha
       *[other] linhas
    } e { $columns } { $columns ->
        [one] coluna
       *[other] colunas
    } como { $table }.
sheet-left-out = Deixei de fora { $parts }.
sheet-title-lines =
    { $count } { $count ->
        [one] linha
       *[other] linhas
    } de título
sheet-total-rows =
    { $count } { $count ->
        [one] linha
       *[other] linhas
    } de total
sheet-footnotes =
    { $count } { $count ->
        [one] nota
       *[other] notas
    } de rodapé
sheet-repeated-headers =
    { $count } { $count ->
        [one] cabeçalho repetido
       *[other] cabeçalhos repetidos
    }
sheet-blank-rows =
    { $count } { $count ->
        [one] linha vazia
       *[other] linhas vazias
    }
sheet-hidden-sheets =
    { $count } { $count ->
        [one] planilha oculta
       *[other] planilhas ocultas
    }
sheet-other-columns = mais { $count } colunas
sheet-no-header = Não há cabeçalhos, então a primeira linha conta como dado.
sheet-assumed-header = Usei a primeira linha como cabeçalho.
sheet-joined-header = Juntei { $lines } linhas para formar o cabeçalho.
sheet-long-rows =
    Em { $rows } { $rows ->
        [one] linha
       *[other] linhas
    } há células após o último cabeçalho, que podem estar deslocadas.
sheet-lone-cells =
    Mantive { $rows } { $rows ->
        [one] linha
       *[other] linhas
    } com só uma célula preenchida.
sheet-side-by-side = Uma coluna vazia a divide, então podem ser tabelas lado a lado.
sheet-total-differs = O total do arquivo não é a soma das suas linhas.
sheet-unproved-totals =
    Mantive { $rows } { $rows ->
        [one] linha
       *[other] linhas
    } de total, pois os números não são a soma de outras linhas.
sheet-first-row-sums = A primeira linha parece um total, então somar todas as linhas conta em dobro.
sheet-last-row-sums = Mantive a última linha, embora seja igual à soma das outras.
sheet-read-as-empty =
    Em { $column }, deixei em branco { $cells } { $cells ->
        [one] célula
       *[other] células
    } { $lacking }.
sheet-kept-as-text =
    Mantive { $column } como texto por causa de { $cells } { $cells ->
        [one] célula
       *[other] células
    } { $lacking }.
sheet-no-number = sem número
sheet-no-date = sem data
sheet-no-truth = sem valor lógico
sheet-mixed-units = Mantive { $column } como texto porque mistura unidades.
sheet-mixed-spellings = Mantive { $column } como texto porque os formatos se contradizem.
sheet-two-readings = Mantive { $column } como texto porque admite duas leituras.
sheet-moved-to-utc = Converti para UTC os horários de { $column }.
sheet-short-years-day = Li { $column } como dia, mês e ano de 1950 a 2049.
sheet-short-years-month = Li { $column } como mês, dia e ano de 1950 a 2049.
sheet-encoding = Li o texto como { $name }.
sheet-unsaved-formulas = Fórmulas salvas sem resultado ficam vazias; salvar o arquivo no Excel as preenche.
sheet-ask-number = Na coluna { $column }, { $example } tem decimais ou milhares?
sheet-ask-date = Na coluna { $column }, { $example } começa pelo dia ou pelo mês?
sheet-a-little-over = Pouco mais de { $whole }
sheet-decimal-comma = vírgula decimal
sheet-decimal-point = ponto decimal
sheet-day-first = dia primeiro
sheet-month-first = mês primeiro
sheet-too-large = O arquivo passa de { $most } MB, o máximo que consigo ler.
sheet-too-many-rows = O arquivo passa de um milhão de linhas, o máximo que consigo ler.
sheet-too-many-columns = O arquivo passa de { $most } colunas, o máximo que consigo ler.
sheet-too-many-cells = O arquivo passa de { $most } células, o máximo que consigo ler.
sheet-too-many-tables = O arquivo tem mais de { $most } tabelas. Envie só as planilhas necessárias.
sheet-unpacks-too-large = Descompactado, o arquivo é grande demais. Envie só as linhas e colunas necessárias.
sheet-far-cell = Uma planilha tem uma célula na linha { $row }, coluna { $column }, e leio até um milhão de linhas e { $most } colunas. Se for engano, apague-a e envie o arquivo de novo.
sheet-encrypted = O arquivo está criptografado. Envie uma cópia sem senha.
sheet-unsupported = O arquivo é { $what }, que não consigo ler como tabela. Envie-o como CSV ou XLSX.
sheet-damaged = O arquivo está danificado ou incompleto ({ $cause }). Salve-o e envie de novo.
sheet-unclosed-quote = Há aspas sem fechar perto da linha { $line }, e não sei onde as linhas terminam.
sheet-empty = O arquivo está vazio.
sheet-is-document = um documento de texto ou uma apresentação
sheet-is-archive = um pacote compactado
sheet-is-sparse-xls = um XLS de células dispersas demais
sheet-is-odd-parquet = Parquet compactado com Brotli ou LZO
sheet-is-pdf = um PDF
sheet-is-image = uma imagem
sheet-is-database = um banco SQLite
sheet-is-binary = de um formato binário
sheet-is-html = uma página web (HTML)
sheet-is-xml = um documento XML
sheet-is-json = um documento JSON
workbook-about = Sobre
workbook-result = Resultado
workbook-question = Pergunta
workbook-answered = Respondida
workbook-summary = Resumo
workbook-sheet = Planilha
workbook-title = Título
workbook-answer = Resposta
workbook-note = Nota
