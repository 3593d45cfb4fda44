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
files-no-approval = Essa resposta se baseia em um arquivo desta conversa, por isso não pode ser aprovada para outros.
files-nothing-to-export = Não há aqui resultado para exportar. Faça antes uma pergunta.
files-workbook = A resposta como pasta de trabalho do Excel.
files-workbook-cut = Para caber aqui, a pasta de trabalho tem só as primeiras { $rows } linhas de cada planilha.
